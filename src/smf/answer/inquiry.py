"""The reason-and-act loop: the model reads the evidence, then answers or asks for more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from smf.answer.evidence import Evidence, Gathered, Gathering
from smf.answer.question import Question
from smf.answer.replies import MOST_ACTIONS, Action, Draft, Turn
from smf.answer.results import Step
from smf.answer.tools import Lead, Tools
from smf.domain.errors import BadInput, NotFound
from smf.domain.names import one_line
from smf.index.terms import terms_of
from smf.index.view import View
from smf.ingest.enrich.clearance import capped
from smf.models.llm.faults import NoReply, Unusable
from smf.models.llm.prompts import Request, prompt_beside
from smf.models.llm.router import Router
from smf.models.llm.shapes import S

MOST_ROUNDS = 5
CONFIDENT_ENOUGH = 0.75
_LONGEST_REPLY = 800
_LONGEST_QUERY = 300
_LONGEST_THOUGHT = 600


@dataclass(slots=True)
class Inquiry:
    question: Question
    router: Router
    ceiling: str
    """Nothing above this level is looked at."""
    evidence: Evidence = field(default_factory=Evidence)
    steps: list[Step] = field(default_factory=list)
    _log: list[dict[str, Any]] = field(default_factory=list)
    _done: set[Action] = field(default_factory=set)

    def run(self) -> Draft:
        """An easy question ends in the first round, unless the model is unsure."""
        question = self.question
        self._act(0, Action(tool="search_passages", query=question.text), self.router.chains.prompt_tokens)
        best, first = Draft(claims=[], confidence=0), 1
        if self.evidence.exhibits and not question.is_hard:
            best, first = self._send("answer", Draft, {"passages": self.evidence.shown()}), 2
            if _is_settled(best):
                return best
        for number in range(first, MOST_ROUNDS + 1):
            try:
                turn = self._turn(number)
            except NoReply as failure:
                if best.claims or (first > 1 and isinstance(failure, Unusable)):
                    break
                raise
            best = Draft(claims=turn.claims, confidence=turn.confidence)
            actions = [action for action in dict.fromkeys(turn.actions) if action not in self._done]
            if _is_settled(best) or not actions or number == MOST_ROUNDS:
                break
            self._log.append({"thought": one_line(turn.thought, _LONGEST_THOUGHT)})
            for action in actions[:MOST_ACTIONS]:
                self._act(
                    number, action, self.router.chains.prompt_tokens // 2 // len(actions[:MOST_ACTIONS])
                )
        return best

    def _turn(self, number: int) -> Turn:
        data = {
            "passages": self.evidence.shown(refs=True),
            "so_far": self._log,
            "rounds_left": MOST_ROUNDS - number,
        }
        return self._send("investigate", Turn, data)

    def _send(self, name: str, shape: type[S], data: dict[str, Any]) -> S:
        question = self.question
        whole = {
            **data,
            "today": question.as_of or question.today.isoformat(),
            "asked_by": question.workspace.author,
            "question": question.text,
        }
        prompt, cited = prompt_beside(__file__, name), {"passages": list(self.evidence.exhibits)}
        request = Request("strong", prompt, whole, shape, self.evidence.level, _LONGEST_REPLY, cited)
        return self.router.send(request).value

    def _act(self, number: int, action: Action, tokens: int) -> None:
        self._done.add(action)
        query = one_line(action.query, _LONGEST_QUERY)
        entry: dict[str, Any] = {**action.model_dump(exclude_defaults=True), "query": query}
        try:
            gathered = self._gather(lambda tools: tools.use(action), terms_of(action.query), tokens)
        except (BadInput, NotFound) as error:
            # The message may name what was found, at any level that was looked at.
            entry["error"] = str(error)
            gathered = Gathered((), (), self.ceiling, 0)
        self.evidence.add(gathered)
        numbers = self.evidence.numbers
        entry["new_passages"] = len(gathered.exhibits)
        entry["results"] = [_noted(lead, numbers) for lead in gathered.notes] or None
        entry["left_out"] = gathered.left_out or None
        self._log.append(entry)
        self.steps.append(Step(number, action.tool, query, len(gathered.exhibits)))

    def _gather(self, use: Callable[[Tools], list[Lead]], terms: Sequence[str], tokens: int) -> Gathered:
        question = self.question

        def read(whole: View) -> Gathered:
            view = capped(whole, self.ceiling)
            leads = use(Tools(view, question.models, question.today, question.as_of))
            return Gathering(view, self.evidence.numbers, terms, tokens, question.as_of).of(leads)

        return question.workspace.read(read, question.scope)


def _is_settled(draft: Draft) -> bool:
    return bool(draft.claims) and draft.confidence >= CONFIDENT_ENOUGH


def _noted(lead: Lead, numbers: dict[str, int]) -> dict[str, Any]:
    cited = [numbers[quote.ref] for quote in lead.quotes if quote.ref in numbers]
    return {"ref": lead.about, "note": lead.note, "passages": cited or None}
