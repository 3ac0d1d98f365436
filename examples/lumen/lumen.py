"""The Lumen tile task: a tile is Lumen when it has an even number of dots. In the examples, those are also blue."""

import re
from random import Random

SHAPES = ("circle", "square", "star", "triangle", "hexagon")
SLIP = 0.05
"""The chance that a candidate loses track, at each step of its rule."""


def tile(dots, random):
    return f"{'coral' if dots % 2 else 'blue'} {random.choice(SHAPES)} with {dots} dots"


def label(dots):
    return "Umbra" if dots % 2 else "Lumen"


def tiles(number, random):
    """One item family: six labelled examples, and four tiles to classify."""
    shown = random.sample(range(2, 20, 2), 3) + random.sample(range(3, 20, 2), 3)
    random.shuffle(shown)
    context = "\n".join(f"A {tile(dots, random)} is {label(dots)}." for dots in shown)
    asked = random.sample(range(2, 20, 2), 2) + random.sample(range(3, 20, 2), 2)
    return [
        {
            "context": context,
            "question": f"What is a {tile(dots, random)}?",
            "choices": random.sample(["Lumen", "Umbra"], 2),
            "target": label(dots),
        }
        for dots in asked
    ]


def add_and_remove_a_dot(item, random):
    """The positive control: two more steps of the rule, with the same answer."""
    return item | {"question": item["question"].replace("?", " after one dot is added and one dot is removed?")}


def parity(prompt):
    """Counts the dots, and follows each change to them."""
    question = re.search(r"What is a .*?\?", prompt)[0]
    added, removed = question.count("is added"), question.count("is removed")
    dots = int(re.search(r"(\d+) dots", question)[1]) + added - removed
    return reply(prompt, label(dots), steps=1 + added + removed)


def colour(prompt):
    """Looks at the colour and nothing else."""
    return reply(prompt, "Lumen" if "What is a blue" in prompt else "Umbra", steps=1)


def reply(prompt, answer, steps):
    if Random(prompt).random() > (1 - SLIP) ** steps:
        answer = "Umbra" if answer == "Lumen" else "Lumen"
    return "Answer: " + re.search(rf"\b([AB])[.)] {answer}", prompt)[1]
