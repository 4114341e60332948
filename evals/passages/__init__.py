"""Does the context hold the function that answers?

`questions.json` is model-labelled. Functions of 10 to 131 lines were drawn at random from five packages, and a model
wrote a newcomer's question for each one that it could tell apart from the rest. Alternate questions are the tuning
half; nothing may be fitted to the other.
"""
