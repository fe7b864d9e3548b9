"""E-mail and mailboxes."""

from email.message import EmailMessage

import pytest

from knowledge.errors import UserError


def message(subject="Kiln hire", text="It costs €85."):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Received"] = "Zoë Lee <zoe@example.org>", subject, "from relay"
    mail["Date"] = "Tue, 03 Mar 2026 23:30:00 -0800"
    mail.set_content(text, cte="quoted-printable")
    return mail


def test_a_message_has_its_sender_date_subject_and_one_body(read_file):
    mail = message("Über the kiln")
    mail.add_alternative("<p>It costs <s>€70</s> €85.</p>", subtype="html")
    read = read_file("a.eml", mail.as_bytes())
    (document,) = read.documents
    assert (document.title, document.date) == ("Über the kiln", "2026-03-03")
    assert document.metadata == {"author": "Zoë Lee <zoe@example.org>"}
    assert read.texts[0] == "From: Zoë Lee <zoe@example.org>" and read.texts[3:] == ["It costs €85."]


def test_attachments_are_read_or_named(read_file):
    mail = message()
    mail.add_attachment(b"Who,Fee\nAnn,9\n", "text", "csv", filename="../fees.csv")
    mail.add_attachment(message("Earlier", "It was free."))
    mail.add_attachment(b"no", "application", "rtf", filename="terms.rtf")
    mail.add_attachment(b"no", "application", "zip", filename="all.zip")
    mail.add_attachment(b"logo", "image", "png", filename="logo.png", disposition="inline")
    read = read_file("a.eml", mail.as_bytes())
    assert [(one.title, one.date) for one in read.documents] == [
        (title, "2026-03-03") for title in ("Kiln hire", "fees", "Earlier")
    ]
    assert ("Who: Ann; Fee: 9.", "message, ../fees.csv line 2") in [block[:2] for block in read.blocks]
    assert read.texts[-1] == "It was free."
    assert ["terms.rtf is damaged" in note for note in read.failures] == [True]
    assert ["all.zip" in note for note in read.warnings] == [True]


@pytest.mark.parametrize(
    "rest, shown",
    [
        (b"Content-Type: text/plain; format=flowed\n\nOne \nline.", "One line."),
        (b"Content-Type: text/plain; charset=iso-8859-1\n\n\x805", "€5"),
        (b"Content-Type: text/plain; charset=x-unknown\n\nZo\xc3\xab", "Zoë"),
        (b"To: Zo\xc3\xab\n\n", "To: Zoë"),
        (b"Date: soon\nContent-Type: multipart/mixed\n\nNo parts.", "No parts."),
    ],
)
def test_old_and_malformed_mail(read_file, rest, shown):
    assert read_file("a.eml", b"From: ann@example.org\n" + rest).texts[-1] == shown


def test_a_mailbox_has_a_document_for_each_message_and_a_bad_one_costs_only_itself(read_file):
    bodies = ["Subject: A\n\n>From now on.", "Content-Type: multipart/encrypted\n\nx", "Subject: C\n\nLast."]
    read = read_file("a.mbox", "".join(f"From ann Tue Mar  3 09:12:00 2026\n{body}\n\n" for body in bodies))
    assert [block[:2] for block in read.blocks[1::2]] == [
        ("From now on.", "message 1"),
        ("Last.", "message 3"),
    ]
    assert read.failures == ["message 2 is encrypted; save a decrypted copy"]


def test_forwards_without_end_are_cut_off(read_file):
    nested = b"Subject: Fwd\nContent-Type: message/rfc822\n\n"
    assert "nested more than 10 deep" in read_file("a.eml", nested * 30 + b"Subject: a\n\nHello.").failures[0]
    with pytest.raises(UserError):
        read_file("a.eml", nested * 3000)
