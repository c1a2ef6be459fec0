"""All that a case says beside its documents, in the language of most of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from families.generators.long_context.document import Document


@dataclass(frozen=True, slots=True)
class Wording:
    opening: str
    label: str
    end: str
    label_tokens: int
    """The most that a label, the end line and the line breaks around them take, by the yardstick."""
    heading: str
    closing: str
    questions: dict[str, str]
    """By kind."""

    def cost(self, *documents: Document) -> int:
        return sum(document.tokens + self.label_tokens for document in documents)


_ENGLISH = Wording(
    opening=(
        "Here is a file of {count} documents. Each starts with a label that gives its code, its number of copies, "
        'and after "see also" the code of another document. Questions follow the last document.'
    ),
    label="[Document {code} | copies: {copies} | see also: {see_also}]",
    end="[End of document]",
    label_tokens=28,
    heading="Questions. Quotations are word for word, apart from line breaks.",
    closing="Reply with one JSON object that has the keys q1 to q{count}. Each value is the answer alone, as a string.",
    questions={
        "source": "Which document says “{0}”? Give its code.",
        "words": "Only one document has all three of the words “{0}”, “{1}” and “{2}”. They stand close together. "
        "Give its code.",
        "next": "Which document comes directly after the one that says “{0}”? Give its code.",
        "link": 'Find the document that says “{0}”, then the one that its label names after "see also". '
        "Give that second document's number of copies, in digits.",
        "sum": "One document says “{0}” and another says “{1}”. Add their numbers of copies. Give the sum in digits.",
        "own": "About document {0}: {1} Give the answer as that document writes it.",
    },
)
_SPANISH = Wording(
    opening=(
        "Este expediente tiene {count} documentos. Cada uno empieza con una etiqueta que indica su código, su número "
        'de copias y, tras "véase", el código de otro documento. Las preguntas van después del último documento.'
    ),
    label="[Documento {code} | copias: {copies} | véase: {see_also}]",
    end="[Fin del documento]",
    label_tokens=32,
    heading="Preguntas. Las citas son literales, salvo los saltos de línea.",
    closing="Responde con un objeto JSON con las claves q1 a q{count}. Cada valor es solo la respuesta, como texto.",
    questions={
        "source": "¿Qué documento dice “{0}”? Indica su código.",
        "words": "Solo un documento contiene las tres palabras “{0}”, “{1}” y “{2}”. Aparecen cerca unas de otras. "
        "Indica su código.",
        "next": "¿Qué documento va justo después del que dice “{0}”? Indica su código.",
        "link": 'Busca el documento que dice “{0}” y luego el que su etiqueta nombra tras "véase". '
        "Indica en cifras el número de copias de este segundo documento.",
        "sum": "Un documento dice “{0}” y otro dice “{1}”. Suma sus números de copias. Indica el total en cifras.",
        "own": "Sobre el documento {0}: {1} Responde tal como lo escribe ese documento.",
    },
)


def wording_for(documents: Sequence[Document]) -> Wording:
    def uses(*words: str) -> int:
        return sum(document.bare.count(f" {word} ", 0, 2000) for document in documents for word in words)

    return _SPANISH if uses("de", "la", "el", "que", "y") > uses("the", "of", "and", "to", "is") else _ENGLISH
