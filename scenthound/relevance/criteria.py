"""Read a topic that is a paragraph of criteria: the words that it wants, and those that it rules out."""

import re

from scenthound.text.terms import count_terms

#: A topic is a paragraph from this many words on, if it has several sentences or speaks of its pages.
MIN_WORDS = 15
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?;]+(?:\s+|$)|[。！？]|\n\s*\n")
_LIST_ITEM = re.compile(r"\s*\n\s*(?:[-*•]|\d+[.)])\s+")
#: A line such as "Exclude:" begins a sentence, whatever ends the line before it.
_HEADING = re.compile(r"\n(?=[^\n:]{1,30}:)")
#: These rule out all of their sentence, as in "Recipes do not count".
_REJECTS = re.compile(
    r"\b(?:(?:do|does|should|must)(?: not|n['’]t) (?:count|belong|qualify|be)"
    r"|(?:is|are)(?:(?: not|n['’]t) (?:relevant|wanted|of interest|on.topic)"
    r"| (?:irrelevant|off.topic|excluded|out of scope))|be (?:excluded|left out|skipped|ignored))\b",
    re.IGNORECASE,
)
#: These rule out the rest of their sentence.
_NEGATION = re.compile(
    r"\b(?:not(?! only| limited)|no|nothing|never|\w+n['’]t|exclud\w+|except|skip|ignore|omit|avoid|reject"
    r"|leave out|unless|rather than|irrelevant|off.topic"
    r"|nicht|keine?[nr]?|außer|pas|sauf|excepto|niet|geen)\b",
    re.IGNORECASE,
)
#: Words that speak of the choice of pages, and not of their subject.
_FRAMING = re.compile(
    r"\b(?:(?:web ?)?pages?|articles?|documents?|content|collect(?:ing|ion)?|corpus|topics?|subjects?"
    r"|criteria|build(?:ing)?(?= an?\b)|contains?|relevant|wants?|wanted|needs?|looking|interested|find|keep"
    r"|includ\w+|counts?|qualif\w+|belongs?|accept|welcome|fine|main(?:ly)?|mostly|primarily|chiefly"
    r"|specific(?:ally)?|particular(?:ly)?|individual|describ\w+|explain\w*|discuss\w*|cover(?:s|ing)?"
    r"|deal(?:s|ing)?|focus\w*|related|mention\w*|merely|passing|examples?|e\.g|i\.e|etc|anything|everything"
    r"|also|like|well|please|whose|must|either"
    r"|seiten?|artikeln?|suchen?|gesucht|sammlung|relevante|cherche|cherchons|pertinente?s?"
    r"|páginas?|artículos?|busco|buscamos|quiero|queremos|relevantes)\b",
    re.IGNORECASE,
)
_FULL_STOP = re.compile(r"\w\w[.!?]\s+\S|\n\s*\n\s*\S")
#: "I am writing a thesis" is passed over, if it comes before the sentence that names the subject.
_OF_ONESELF = re.compile(r"\s*(?:I|we|my|our|you)\b", re.IGNORECASE)
_NAMES_SUBJECT = re.compile(r"\b(?:pages?|articles?|documents?|about|on|interested)\b", re.IGNORECASE)
_OF_PAGES = re.compile(r"\b(?:pages?|articles?|documents?)\b", re.IGNORECASE)


def wanted_words(topic: str) -> str:
    """A paragraph as a topic of the usual kind: its first sentence is the subject, and the others aspects.

    What it rules out is dropped. Any other topic stays as it is.
    """
    text = _LIST_ITEM.sub(", ", _HEADING.sub(". ", topic))
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
    if len(topic.split()) < MIN_WORDS or not (_FULL_STOP.search(text) or _OF_PAGES.search(topic)):
        return topic
    if (first := next((one for one in sentences if _NAMES_SUBJECT.search(one)), None)) is not None:
        earlier = sentences[: sentences.index(first)]
        sentences = [one for one in sentences if not (one in earlier and _OF_ONESELF.match(one))]
    wanted = list(filter(None, map(_wanted_part, sentences)))
    if not wanted:
        return topic
    return ": ".join(filter(None, [wanted[0], ", ".join(wanted[1:])]))


def _wanted_part(sentence: str) -> str:
    if rejection := _REJECTS.search(sentence):
        sentence = sentence[: rejection.start()].rpartition(" but ")[0]
    sentence = _FRAMING.sub(",", _NEGATION.split(sentence)[0])
    parts = (" ".join(part.split()) for part in sentence.split(","))
    return ", ".join(part for part in parts if count_terms(part, "en")).strip(" :")
