import os


def answer(prompt):
    if os.environ.get("MODEL_IS_DOWN"):
        raise OSError("down")
    return "Answer: 4"
