"""This process draws a few pages of the PDF that it reads. It writes them, and the cursor of the next, as JSON."""

import base64
import io
import json
import sys

import pypdfium2 as pdfium

_PAGES_AT_ONCE = 4
_LONGER_SIDE = 2000


def main() -> None:
    document, after = pdfium.PdfDocument(sys.stdin.buffer.read()), int(sys.argv[1])
    document.init_forms()
    end, images = min(after + _PAGES_AT_ONCE, len(document)), []
    for index in range(after, end):
        picture = document[index].render(scale=_LONGER_SIDE / max(document[index].get_size())).to_pil()
        picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
        images.append(f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}")
    json.dump([images, str(end) if end < len(document) else None], sys.stdout)


if __name__ == "__main__":
    main()
