"""Read PDFs, with PDFium.

It gets far more of the words right than pypdf, in a tenth of the time: `python -m benchmarks.pdfs` compares
them. Formulas, and tables whose cells have several lines, come out as loose lines.
"""

import re
import time
from functools import partial
from html import escape

import pypdfium2
from pypdfium2 import raw

from scenthound.extract.documents.document import Document, EncryptedError
from scenthound.extract.documents.pdf_layout import Line, lay_out
from scenthound.extract.documents.pdf_page import PdfPage, filled

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:([+-]\d\d)'?(\d\d)?)?)?")


def read_pdf(body: bytes, max_pages: int, seconds: float, characters: int) -> Document:
    """Reading ends after the page at which one of the limits is reached."""
    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise EncryptedError from None
        raise ValueError("it cannot be opened") from None
    document, size, damaged = _describe(pdf), 0, 0
    pages: list[list[Line]] = []
    urls: list[str] = []
    for number in range(len(pdf)):
        if number >= max_pages or size > characters or (pages and time.process_time() > seconds):
            document.detail = f"only the first {number:,} of {len(pdf):,} pages are read"
            break
        try:
            page = PdfPage(pdf[number])
        except pypdfium2.PdfiumError:
            damaged += 1
            pages.append([])
            continue
        urls += page.find_links(pdf)
        pages.append(list(page.lines()))
        size += len(page.text)
        page.close()
    if damaged == len(pages):
        raise ValueError("none of its pages can be read")
    if damaged or not any(pages):
        lack = (
            f"{damaged:,} of its pages are damaged"
            if damaged
            else "the PDF has no text, as when it is scanned"
        )
        document.detail = document.detail or lack
    # These come last, for the links that lie on no text or on a running head.
    document.html = lay_out(pages) + "".join(f'<a href="{escape(url)}"></a>' for url in dict.fromkeys(urls))
    return document


def _describe(pdf: pypdfium2.PdfDocument) -> Document:
    def value(key: str) -> str:
        return filled(partial(raw.FPDF_GetMetaText, pdf, key.encode()), "utf-16-le")

    return Document(
        title=value("Title"),
        author=value("Author"),
        description=value("Subject"),
        keywords=value("Keywords"),
        language=filled(partial(raw.FPDFCatalog_GetLanguage, pdf), "utf-16-le", raw.FPDF_WCHAR),
        created=_iso_date(value("CreationDate")),
        modified=_iso_date(value("ModDate")),
    )


def _iso_date(text: str) -> str:
    if not (found := _DATE.match(text)):
        return ""
    year, month, day, hour, minute, second, zone, zone_minutes = found.groups("00")
    return f"{year}-{month}-{day}T{hour}:{minute}:{second}{zone if found[7] else '+00'}:{zone_minutes}"
