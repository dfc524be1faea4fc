"""The Bot API's errors, word for word."""


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        super().__init__(description)
        self.code = code
        self.body = {"ok": False, "error_code": code, "description": description}
        if parameters:
            self.body["parameters"] = parameters


class BadRequest(Refusal):
    def __init__(self, description, **parameters):
        super().__init__(400, f"Bad Request: {description}", **parameters)


class Malformed(BadRequest):
    """A refusal that a correct bot never earns, whatever people and the network do."""


class Flood(Refusal):
    def __init__(self, seconds):
        super().__init__(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
