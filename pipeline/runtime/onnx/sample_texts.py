"""Ordinary text that shows the quantizer which channels of a model run large. The facts are invented."""

QUESTIONS_AND_PASSAGES = [
    (
        "When does the ferry start running again?",
        "Storm damage has closed the north pier, the harbour authority said on Tuesday. The ferry will "
        "resume on 14 April, and until then a bus runs every 40 minutes. Repairs should cost $2.3 million.",
    ),
    (
        "Who was Ilse Brandvold?",
        "Ilse Brandvold (1871-1948) was a Norwegian chemist, best known for her work on dyes. She studied "
        'in Berlin and later wrote: "Nobody expected us to finish, so we did."',
    ),
    (
        "can i carry over unused leave",
        "Block 4.2: Employees may carry up to five days into the next year, if their manager agrees in "
        "writing. Requests made after December 1st aren't accepted.",
    ),
    (
        "The team won the final.",
        "The visitors led 2-0 at half-time but lost on penalties, in front of 31,500 fans.",
    ),
    (
        "Why do leaves change colour in autumn, and what happens to the tree afterwards?",
        "As the days shorten, chlorophyll breaks down and exposes yellow and orange pigments that were there "
        "all along. The tree then seals each stalk and lives on stored sugar until spring.",
    ),
    (
        "How do I reset the router?",
        "Hold the button for 10 seconds; the LED turns blue.\nThen sign in (user: admin) and choose a new "
        "password. Version 3.1 also restores your Wi-Fi settings!",
    ),
    ("Thanks! What about the music?", "I love jazz, but I haven't been to a concert in years."),
    ("Wo liegt das Museum?", "Das Museum liegt am Fluss. El museo abre a las nueve. 博物馆九点开门。"),
]
