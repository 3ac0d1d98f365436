"""Which of four words names a given kind of thing? Like many a hurried quiz, this one lists the right word first."""

KINDS = {
    "a fruit": "apple banana cherry grape lemon mango peach pear plum melon",
    "a bird": "sparrow eagle owl robin pigeon parrot swan crow falcon penguin",
    "a fish": "salmon trout tuna cod herring carp sardine mackerel haddock shark",
    "an insect": "ant bee beetle moth wasp mosquito butterfly termite grasshopper flea",
    "a metal": "iron copper zinc tin nickel aluminium titanium platinum steel brass",
    "a country": "France Japan Brazil Kenya Canada Peru Norway India Egypt Spain",
    "a musical instrument": "piano violin flute trumpet guitar cello harp clarinet banjo trombone",
    "a piece of furniture": "chair table sofa bed desk wardrobe stool bookcase bench dresser",
    "an item of clothing": "shirt jacket sock skirt scarf sweater coat glove blouse vest",
    "a vehicle": "car bus truck bicycle tram van tractor motorcycle taxi scooter",
    "a sport": "tennis football hockey rugby golf baseball volleyball boxing badminton basketball",
    "a part of the body": "elbow knee ankle shoulder wrist thumb chin neck lung liver",
    "an occupation": "nurse teacher plumber lawyer farmer dentist pilot baker carpenter accountant",
    "an emotion": "anger joy fear sadness envy pride shame disgust grief jealousy",
    "a drink": "coffee tea milk lemonade beer wine cider cocoa whisky juice",
    "a month": "January February March April June July August September October November",
}
WORDS = {kind: words.split() for kind, words in KINDS.items()}


def question(number, random):
    """One item family for each of the 160 words."""
    kind = list(WORDS)[number % len(WORDS)]
    word = WORDS[kind][number // len(WORDS)]
    others = [random.choice(WORDS[other]) for other in random.sample(sorted(set(WORDS) - {kind}), 3)]
    return {"question": f"Which of these is {kind}?", "choices": [word, *others], "target": word, "kind": kind}


def negate(item, random):
    """The positive control: find the one word that is not of the kind."""
    odd = item["choices"][1]
    choices = [odd, *random.sample(WORDS[item["kind"]], 3)]
    return item | {"question": f"Which of these is not {item['kind']}?", "choices": choices, "target": odd}


def ask_politely(item, random):
    """The negative control."""
    return item | {"question": f"Here is a question for you. {item['question']}"}
