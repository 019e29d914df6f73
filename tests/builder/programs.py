"""Short ways to ask what a program gives."""

import rasp
from rasp.builder import Session
from rasp.builder.events import Warned
from rasp.syntax import text_source


def constant(source, name="x"):
    session = Session(interactive=False)
    session.run(text_source(source))
    return session.names[name]


def values(source, word="hello"):
    return rasp.parse(source).run(word).tolist()


def events(source, session=None):
    heard = []
    (session or Session()).run(text_source(source), heard.append)
    return heard


def warnings(source):
    return [event.warning for event in events(source) if isinstance(event, Warned)]
