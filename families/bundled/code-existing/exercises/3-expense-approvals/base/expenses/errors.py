class ExpenseError(Exception):
    http_status = 500


class InputError(ExpenseError):
    http_status = 400


class UnknownUserError(ExpenseError):
    http_status = 401


class ForbiddenError(ExpenseError):
    http_status = 403


class MissingError(ExpenseError):
    http_status = 404


class StateError(ExpenseError):
    http_status = 409
