"""Every measure of a network's coverage, for one set of test inputs after another."""

from typing import Any

import numpy as np

from cobot_test.adequacy import deepknowledge, neural, surprise
from cobot_test.adequacy.activations import Activations, Inputs, Probe
from cobot_test.adequacy.coverage_settings import CoverageSettings
from cobot_test.adequacy.share import Part, Share
from cobot_test.core.errors import InputError, suggest

LISTED = 100  # silent neurons, and missing combinations of clusters
KNOWLEDGE = "combinations of the clusters of the {} neurons that shift {} out of domain"


class Gauge:
    """Holds what the measures need to know of the training data. No test input changes it."""

    def __init__(
        self,
        probe: Probe,
        settings: CoverageSettings,
        training: Inputs | None,
        out_of_domain: Inputs | None,
    ) -> None:
        self.probe, self._settings = probe, settings
        self._training = None if training is None else probe(training, "--training")
        self._outside = 0 if out_of_domain is None else len(out_of_domain)
        self._knowledge: list[deepknowledge.DeepKnowledge] = []
        self._notes: list[str] = []
        if self._training is None:
            lacking = ", ".join((*neural.NEED_TRAINING, "surprise"))
            self._notes.append(f"Give --training for: {lacking}.")
        if self._training is None or out_of_domain is None:
            self._notes.append("Give --training and --out-of-domain for DeepKnowledge.")
        else:
            self._fit(self._training, probe(out_of_domain, "--out-of-domain"))

    def _fit(self, inside: Activations, outside: Activations) -> None:
        chosen = self._settings
        options = chosen.model_dump(include={"z", "support", "min_inputs"})
        options["contest"] = None if chosen.contest == "auto" else chosen.contest
        try:
            self._knowledge = [
                deepknowledge.fit(self.probe, inside, outside, kind=kind, **options)
                for kind in deepknowledge.KINDS
            ]
        except deepknowledge.NoTransferError as error:
            self._notes.append(f"No DeepKnowledge coverage: {error}")
            return
        if (count := self._knowledge[0].candidates) < 2 * chosen.z:
            effect = "the gained and the preferred ones overlap"
            effect = effect if count >= chosen.z else f"its coverage is of {count}, not {chosen.z}"
            self._notes.append(f"Only {count} neurons qualify for DeepKnowledge, so {effect}.")

    def __call__(self, tests: Activations) -> Part:
        chosen, part = self._settings, Part(notes=list(self._notes))
        if chosen.layer is not None and chosen.layer not in tests.widths:
            remedy = suggest(chosen.layer, tests.widths)
            raise InputError(f"--layer: the model has no hidden layer '{chosen.layer}'. {remedy}")
        shares = neural.structural(tests, chosen.threshold, chosen.change, chosen.top_k)
        if "sign_sign" not in shares:
            part.notes.append("No sign_sign coverage: the model has a single hidden layer.")
        if self._training is not None:
            trained = neural.Ranges.of(self._training)
            shares |= neural.against_training(tests, trained, chosen.sections)
        for name, share in shares.items():
            part.add(name, share, neural.MEANINGS[name])
        silent = np.array(tests.neurons)[neural.Ranges.of(tests).high <= 0]
        part.details["network"] = {
            "inputs": len(tests),
            "training": 0 if self._training is None else len(self._training),
            "out_of_domain": self._outside,
            "layers": dict(tests.widths),
            "silent": silent[:LISTED].tolist(),
            "accuracy": None,
        }
        if self._training is not None:
            self._add_surprise(part, tests, self._training)
        for knowledge in self._knowledge:
            found = _add_knowledge(part, knowledge, tests)
            part.details.setdefault("deepknowledge", {})[knowledge.kind] = found
        return part

    def _add_surprise(self, part: Part, tests: Activations, training: Activations) -> None:
        chosen = self._settings
        values = surprise.surprise(tests, training, chosen.layer)
        if values is None:
            part.notes.append(
                "No surprise adequacy: the model gives all training inputs one class."
            )
            return
        share = surprise.surprise_coverage(values, chosen.sections, chosen.max_surprise)
        part.add("surprise", share, surprise.MEANING)
        median, high = np.quantile(values, (0.5, 0.95), method="inverted_cdf").tolist()
        part.details["surprise"] = {
            "layer": chosen.layer or next(reversed(tests.layers)),
            "median": median if np.isfinite(median) else None,
            "high": high if np.isfinite(high) else None,
            "beyond": float((values > chosen.max_surprise).mean()),
        }


def _add_knowledge(
    part: Part, knowledge: deepknowledge.DeepKnowledge, tests: Activations
) -> dict[str, Any]:
    share = Share(len(knowledge.reached(tests)), knowledge.combinations)
    how = "most" if knowledge.kind == "gained" else "least"
    part.add(
        f"deepknowledge_{knowledge.kind}", share, KNOWLEDGE.format(len(knowledge.neurons), how)
    )
    return {
        "contest": knowledge.contest,
        "candidates": knowledge.candidates,
        "neurons": [
            {"name": n.name, "distance": n.distance, "inputs": [*n.inputs], "centres": [*n.centres]}
            for n in knowledge.neurons
        ],
        "missing": [list(clusters) for clusters in knowledge.missing(tests, LISTED)],
    }
