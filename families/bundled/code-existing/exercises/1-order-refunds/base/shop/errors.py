class ShopError(Exception):
    """The server answers with `status` and {"error": code, "message": text}."""

    status = 500
    code = "error"


class InvalidError(ShopError):
    status = 400
    code = "invalid"


class NotFoundError(ShopError):
    status = 404
    code = "not_found"


class ConflictError(ShopError):
    status = 409
    code = "conflict"
