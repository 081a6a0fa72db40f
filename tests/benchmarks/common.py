"""What every benchmark shares: its sentences, and the form of a result."""

from dataclasses import dataclass

# 80 to 100 characters each. Kokoro's predictor was neither fitted nor validated on them.
SENTENCES = [
    "The committee will meet again on Thursday to review the budget for the new railway bridge.",
    "Please keep your receipt, because you will need it if you ever want to return the jacket.",
    "Our kitchen closes early tonight, but the bar will go on serving snacks until midnight.",
    "A sudden gust of wind lifted the umbrella and carried it over the wall into the garden.",
    "Would you like me to send the invoice by post, or is an electronic copy good enough for you?",
    "The doctor can see you next Monday afternoon, provided that you bring your insurance card.",
    "Engineers spent the whole winter testing the new brakes on frozen lakes in the far north.",
    "I have checked with the warehouse, and the blue model should be back in stock very soon.",
    "Children under twelve travel free of charge when they are with an adult who has a ticket.",
    "After the long drought, the farmers were glad to hear thunder rolling across the valley.",
    "Remember to water the tomatoes every evening, and close the greenhouse door behind you.",
    "Nobody expected the quiet student from the back row to win the national chess tournament.",
]
# Thirty words each, and no comma.
UNBROKEN_SENTENCES = [
    "The driver who was bringing your parcel this morning had to turn back at the river because "
    "the bridge was closed and he will try again before the evening comes.",
    "I can move your appointment to the first free hour on Friday if you would rather come in "
    "after work than wait for the doctor to get back next week.",
    "Your new card should arrive within 5 working days and you can go on paying with the old one "
    "until you have signed the back and called us to confirm.",
]


@dataclass(frozen=True)
class Result:
    what: str
    measured: str
    target: str = ""
    met: bool = True
    timed: bool = False
    """It depends on the machine's speed, so a short run shows it and does not judge it."""
