"""For MCP clients: puts a server's form, or its link, in front of the person in chat."""

from typing import Unpack

from mcp.client.session import ClientRequestContext, ElicitationFnT
from mcp.types import INVALID_PARAMS, ElicitRequestParams, ElicitResult, ErrorData

from yourcall.errors import BadInput, YourcallError
from yourcall.handler import QuestionHandler
from yourcall.handlers.dialects import translator
from yourcall.options import AskOptions, refuse_key
from yourcall.reader import read_model_call
from yourcall.util.tasks import log
from yourcall.util.text import one_line

_LEASE_S = 60.0  # a client that is killed leaves no form open


def elicitation_callback(human: QuestionHandler, **options: Unpack[AskOptions]) -> ElicitationFnT:
    """Return a callback for `mcp.Client(elicitation_callback=...)` that puts each form to a person.

    Only a person's own choice gives `accept` or `decline`; every other outcome is `cancel`. A form that
    cannot be asked, such as one for a password, gets an error that says why.
    """
    refuse_key(options, "one answer would be given to every later form")

    async def elicit(context: ClientRequestContext, params: ElicitRequestParams) -> ElicitResult | ErrorData:
        server = context.session.server_info
        # MCP requires that the person is shown which server asks. How long it will wait is not ours to say.
        name = one_line(server.title or server.name, 200) if server else None
        defaults: AskOptions = {"agent": name, "extendable": False, "lease": _LEASE_S}
        form = params.model_dump(mode="json", by_alias=True, exclude_none=True)
        # MCP also requires that the person can review a form's answers before they are sent.
        defaults["confirm"] = bool(form.get("requestedSchema", {}).get("properties"))
        if not human.settings.url:  # else the server chooses the language
            defaults["locale"] = human.settings.locale
        try:
            request = read_model_call(form, **(defaults | options))
            translate = translator(form, request, "mcp")
            result = await human.ask(request)
        except BadInput as error:
            return ErrorData(code=INVALID_PARAMS, message=f"Nobody was asked: {error}")
        except YourcallError as error:
            log.warning("an MCP server's form got no answer: %s", error)
            return ElicitResult(action="cancel")
        if result.error:
            log.warning("an MCP server's form got no answer: %s", result.error)
        return ElicitResult.model_validate(translate(result))

    return elicit
