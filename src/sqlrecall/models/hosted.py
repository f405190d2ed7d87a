"""A model behind an OpenAI-compatible endpoint."""

import json
from dataclasses import replace
from threading import Event

from sqlrecall.errors import ModelError
from sqlrecall.models import llamacpp
from sqlrecall.models.base import (
    REASONING_TOKENS,
    ModelUnavailableError,
    Reply,
    Request,
    interruptibly,
)
from sqlrecall.models.completions import Completion, chunks_of, read_completion
from sqlrecall.models.endpoints import MALFORMED, Endpoint, Key
from sqlrecall.models.refusals import Body, Refusal, Remedy, adapt, remedy_for

RETRIES = 3


class HostedModel:
    def __init__(self, name: str, base_url: str, api_key: Key, timeout: float) -> None:
        self._endpoint = Endpoint(name, base_url, api_key, timeout)
        self.name, self.address, self._timeout = name, self._endpoint.address, timeout
        # What the endpoint's replies have taught us, kept for later requests.
        self._remedies: frozenset[Remedy] = frozenset()
        self._reasoning_room = 0

    @property
    def on_this_machine(self) -> bool:
        return self._endpoint.on_this_machine

    @property
    def steerable(self) -> bool:
        return self._endpoint.server.traits.steerable

    @property
    def small(self) -> bool:
        return self._endpoint.server.traits.small

    def complete(self, request: Request, cancel: Event | None = None) -> Reply:
        steered, room = self.steerable, self._reasoning_room
        body = {
            "model": self.name,
            "messages": request.messages,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens + room,
        }
        completion = self._send(body | llamacpp.steering(request) if steered else body, cancel)
        reply = completion.reply
        if steered:
            return replace(reply, text=llamacpp.with_prefix(request.prefix, reply.text))
        if reply.cut and completion.reasoned and not room:
            self._reasoning_room = REASONING_TOKENS
            again = self.complete(request, cancel)
            return replace(
                again,
                prompt_tokens=reply.prompt_tokens + again.prompt_tokens,
                reply_tokens=reply.reply_tokens + again.reply_tokens,
            )
        return reply

    def close(self) -> None:
        self._endpoint.close()

    def _send(self, body: Body, cancel: Event | None) -> Completion:
        retries, remedies = 0, self._remedies
        while True:
            outcome = self._post_in_time(adapt(body, remedies), cancel)
            if isinstance(outcome, Completion):
                self._remedies |= remedies
                return outcome
            if remedy := remedy_for(outcome, remedies):
                remedies |= {remedy}
                continue
            pause = outcome.pause(retries)
            if pause is None or pause > self._timeout or retries == RETRIES:
                problem = f"answered with status {outcome.status}: {self._quote(outcome.message)}"
                kind = ModelError if outcome.blames_the_request else ModelUnavailableError
                raise kind(self._about(f"{problem} {outcome.advice}"))
            retries += 1
            (cancel or Event()).wait(pause)

    def _post_in_time(self, body: Body, cancel: Event | None) -> Completion | Refusal:
        import openai

        try:
            # The client's timeout is for each read, and DeepSeek sends blank lines while it waits.
            return interruptibly(lambda: self._post(body), cancel, self._timeout)
        except (TimeoutError, openai.APITimeoutError):
            problem = (
                f"gave no reply within {self._timeout:g} s. To wait longer, set model_timeout."
            )
        except openai.APIConnectionError as error:
            problem = f"cannot be reached: {self._quote(str(error.__cause__ or error))}"
        # Raised out here, so that the client's error, which holds the request, is not attached.
        raise ModelUnavailableError(self._about(problem))

    def _post(self, body: Body) -> Completion | Refusal:
        import openai

        try:
            text = self._endpoint.client.post("/chat/completions", cast_to=str, body=body)
        except openai.APIStatusError as error:
            return Refusal.of(error.status_code, error.response.text, error.response.headers)
        return self._read(text)

    def _read(self, text: str) -> Completion | Refusal:
        try:
            chunks = chunks_of(text)
            if failed := [chunk for chunk in chunks if chunk.get("error")]:
                return Refusal.of(502, json.dumps(failed[0]), {})  # a gateway's way, after its 200
            completion = read_completion(chunks)
        except MALFORMED:
            completion = None
        if completion is None:
            raise ModelUnavailableError(self._about("sent no chat completion. Check base_url."))
        if completion.finish_reason == "insufficient_system_resource":
            return Refusal(503, "The reply was broken off for want of resources.")
        if completion.refusal or completion.finish_reason == "content_filter":
            why = self._quote(completion.refusal or "Its content filter stopped the reply.")
            raise ModelError(self._about(f"would not answer: {why}"))
        return completion

    def _quote(self, text: str) -> str:
        text = self._endpoint.without_secrets(text)[:400] or "(no message)"
        return text.rstrip(".") + "."

    def _about(self, problem: str) -> str:
        return f"The model {self.name} at {self.address} {problem}".rstrip()
