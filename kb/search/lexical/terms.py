"""The terms of the lexical index: an identifier's stemmed words, and its whole form."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from ...text import MAX_IDENTIFIER_CHARS, Memo, is_unspaced, split, tokens

MAX_TERM_CHARS = 64
SLICE_CHARS = 50_000

_ASCII_NAME = re.compile(r"\w+", re.ASCII)
_GAP = re.compile(r"[ -/:-@\n]")
_QUALIFIER = re.compile(r"\.|::|->|[#\\/]")
_stemmer = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()

_ABBREVIATIONS = """
    address=addr allocate=alloc application=app argument=arg=args attribute=attr=attrs authentication=auth
    buffer=buf callback=cb certificate=cert=certs character=char=chars command=cmd compare=cmp
    configuration=cfg=conf=config connection=conn context=ctx database=db delete=del dependency=dep=deps
    destination=dest=dst dictionary=dict directory=dir=dirs document=doc=docs element=elem environment=env error=err
    exception=exc execute=exec expression=expr extension=ext format=fmt function=fn=func header=hdr image=img
    implementation=impl index=idx information=info initialize=init iterate=iter length=len library=lib maximum=max
    memory=mem message=msg minimum=min number=num object=obj option=opt=opts package=pkg parameter=param=params
    password=passwd pointer=ptr position=pos previous=prev property=prop=props receive=recv reference=ref=refs
    regex=regexp repository=repo request=req response=res=resp socket=sock source=src string=str temporary=temp=tmp
    transaction=tx utility=util=utils value=val variable=var=vars websocket=ws
    account=acct administrator=admin amount=amt balance=bal customer=cust employee=emp password=pwd quantity=qty
    record=rec statement=stmt transaction=tran=txn user=usr
    behavior=behaviour catalog=catalogue color=colour favorite=favourite license=licence
"""
_SPELLED_OUT = {
    short: word for word, *shorts in (each.split("=") for each in _ABBREVIATIONS.split()) for short in shorts
}

stem = Memo(lambda word: "".join(_stemmer.analyze(_SPELLED_OUT.get(word, word)[:MAX_TERM_CHARS]))).__getitem__


def terms(text: str) -> str:
    """Separated by spaces, as the index takes them."""
    if len(text) > 2 * SLICE_CHARS:  # a list of a minified file's tokens would be twenty times its size
        return " ".join(map(terms, slices(text)))
    return " ".join(map(_expansion, tokens(text)))


def slices(text: str) -> Iterator[str]:
    """Parts of about `SLICE_CHARS`, cut between words."""
    start = 0
    while start < len(text):
        gap = _GAP.search(text, start + SLICE_CHARS, start + SLICE_CHARS + 1_000)
        end = gap.start() if gap else start + SLICE_CHARS
        yield text[start:end]
        start = end


def _expand(token: str) -> str:
    if token.isascii():
        parts = split(token) if len(token) <= MAX_IDENTIFIER_CHARS else [token.lower()]
        return " ".join(map(stem, [*parts, "".join(parts)] if len(parts) > 1 else parts))
    found: list[str] = []
    for part in split(token):
        # With no dictionary to find words by, single characters give recall and their pairs give precision.
        found += [*part, *map("".join, pairwise(part))] if is_unspaced(part) else [stem(part)]
    names = (split(name) for name in _ASCII_NAME.findall(token) if len(name) <= MAX_IDENTIFIER_CHARS)
    found += (stem("".join(parts)) for parts in names if len(parts) > 1)  # as in “getName”
    return " ".join(found)


_expansion = Memo(_expand).__getitem__


def qualifiers(identifier: str) -> list[str]:
    return _QUALIFIER.split(identifier)
