from typing import Annotated

from pydantic import BeforeValidator

# A lone surrogate cannot be written as UTF-8. The stored reply keeps it; here it is spelled out.
Printable = Annotated[str, BeforeValidator(lambda text: text.encode(errors="backslashreplace").decode())]
