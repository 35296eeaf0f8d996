"""The gates' figures as rows of text, for the terminal and the HTML reports alike."""

from typing import Any, TypeAlias

Rows: TypeAlias = list[list[str]]

FIGURES = {
    "false_negative_rate": "False negatives",
    "generations_saved": "Generations saved",
    "symbols_change": "Symbols completed",
    "accept_rate_change": "Accept rate",
    "cancel_rate_change": "Cancel rate",
}
_BASELINES = {
    "probability": "Threshold on probability",
    "mean_logprob": "Threshold on mean log-probability",
    "default": "Default threshold",
    "none": "No gate",
}
_METRICS = {"generations": "Generations", "rocc": "RoCC", "accept_rate": "Accept rate", "cancel_rate": "Cancel rate"}


def cell(value: float | None, form: str, interval: list[float] | None = None) -> str:
    if value is None:
        return "-"
    return f"{value:{form}} ({interval[0]:{form}} to {interval[1]:{form}})" if interval else f"{value:{form}}"


def scope(result: dict[str, Any]) -> str:
    split, label = result["split"], "Simulated requests" if result["simulated"] else f"Requests from {result['source']}"
    helped = f" {result['simulated_in_training']:,} simulated ones helped to train, at a low weight."
    return (
        f"{label}: {result['requests']:,}. Users: {split['users']:,}. Held out by {split['by']} in {split['folds']} "
        f"folds, with thresholds set for {result['target_false_negative_rate']:.1%} false negatives."
        + (helped if result["simulated_in_training"] else "")
    )


def gates(result: dict[str, Any], intervals: bool) -> Rows:
    named = {"Trigger and filter": result["together"], "Trigger alone": result["trigger"]}
    named["Filter alone"] = result["filter"]
    named |= {label: result["baselines"][name] for name, label in _BASELINES.items() if name in result["baselines"]}
    rows = [["Gate", "AUC", *FIGURES.values()]]
    for label, gate in named.items():
        ends = gate["intervals"] if intervals else {}
        cells = [cell(gate[name], "+.1%" if name.endswith("change") else ".1%", ends.get(name)) for name in FIGURES]
        rows.append([label, cell(gate.get("auc"), ".3f", gate.get("auc_interval")), *cells])
    return rows


def hybrid(figures: dict[str, Any]) -> Rows:
    return [[f"AUC on {figures['rows']:,} requests with context", "Hybrid", "CatBoost"]] + [
        [stage.title(), *(cell(model["auc"], ".3f", model["auc_interval"]) for model in figures[stage].values())]
        for stage in ("trigger", "filter")
    ]


def experiment_title(experiment: dict[str, Any]) -> str:
    users, label = experiment["users"], " (simulated)" if experiment["simulated"] else ""
    return (
        f"A/B test {experiment['experiment']}{label}: {users['control']} control and {users['treatment']} treated users"
    )


def experiment(metrics: dict[str, Any]) -> Rows:
    rows = [["", "Control", "Treatment", "Change (95% interval)", "Significant"]]
    for name, label in _METRICS.items():
        metric, form = metrics[name], ",.1f" if name == "generations" else ".1%"
        verdict = "too little data" if not metric["interval"] else "yes" if metric["significant"] else "no"
        arms = cell(metric["control"], form), cell(metric["treatment"], form)
        rows.append([label, *arms, cell(metric["change"], "+.1%", metric["interval"]), verdict])
    return rows
