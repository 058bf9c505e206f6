"""The pack's configuration, which the command line reads too."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from ..knowledge.ports import MAX_PORT, WEBHOOKS, tcp
from ..topology import DeclaredPort
from .inbound import CONTROL_PLANE_REACHES_WEBHOOKS
from .registry import CHECKS

ENFORCEMENT_LEVELS = ("advisory", "mandatory", "remediate", "disabled")
REMEDIATIONS = ("fix-imds-options", "fix-tag-keys", "fix-disk-encryption")
READ_INPUTS = "read-inputs"

_TEXT = {"type": "string", "pattern": "\\S"}
_WAIVERS_SCHEMA = {
    "type": "array",
    "description": "Resources that this check leaves alone, each by its name, URN or AWS id, and why.",
    "items": {
        "type": "object",
        "properties": {"resource": _TEXT, "reason": _TEXT},
        "required": ["resource", "reason"],
        "additionalProperties": False,
    },
}
_WEBHOOKS_SCHEMA = {
    "type": "array",
    "description": "Webhooks that are installed outside the stack: names from the catalogue, or pod ports.",
    "items": {"anyOf": [{"enum": sorted(WEBHOOKS)}, {"type": "integer", "minimum": 1, "maximum": MAX_PORT}]},
}


class SettingsError(ValueError):
    """The configuration is not valid. The message says where, and how to mend it."""


@dataclass(frozen=True)
class Waiver:
    check: str
    resource: str
    reason: str


@dataclass(frozen=True)
class Settings:
    waivers: tuple[Waiver, ...] = ()
    webhooks: tuple[DeclaredPort, ...] = ()
    levels: Mapping[str, str] = field(default_factory=dict)  # by check, or under "all"

    def enforcement_of(self, check: str) -> str:
        return self.levels.get(check) or self.levels.get("all") or CHECKS[check].enforcement

    def blocks(self, check: str) -> bool:
        return self.enforcement_of(check) in ("mandatory", "remediate")


def options_schema(check: str) -> dict[str, dict[str, object]]:
    """The JSON schema of each option that a check takes."""
    options: dict[str, dict[str, object]] = {"waivers": dict(_WAIVERS_SCHEMA)}
    if check == CONTROL_PLANE_REACHES_WEBHOOKS.name:
        options["webhooks"] = dict(_WEBHOOKS_SCHEMA)
    return options


def parse_settings(config: object) -> Settings:
    """Reads the JSON of a file for `--policy-pack-config`. Raises SettingsError."""
    waivers: list[Waiver] = []
    webhooks: list[DeclaredPort] = []
    levels: dict[str, str] = {}
    for name, entry in _object(config, "the configuration", ("all", *CHECKS, *REMEDIATIONS, READ_INPUTS)).items():
        allowed = ("enforcementLevel", *(options_schema(name) if name in CHECKS else ()))
        options = {"enforcementLevel": entry} if isinstance(entry, str) else _object(entry, name, allowed)
        if "enforcementLevel" in options:
            levels[name] = _choice(options["enforcementLevel"], f"the level of {name}", ENFORCEMENT_LEVELS)
        waivers += [_waiver(name, item) for item in _list(options.get("waivers", []), f"{name}.waivers")]
        for item in _list(options.get("webhooks", []), f"{name}.webhooks"):
            webhooks += _webhook(item, f"{name}.webhooks")
    return Settings(tuple(waivers), tuple(webhooks), levels)


def _waiver(check: str, item: object) -> Waiver:
    fields = _object(item, f"a waiver of {check}", ("resource", "reason"))
    for key in ("resource", "reason"):
        if not isinstance(text := fields.get(key), str) or not text.strip():
            raise SettingsError(f'A waiver of {check} has no {key}. Write it as {{"resource": ..., "reason": ...}}.')
    return Waiver(check, str(fields["resource"]), str(fields["reason"]))


def _webhook(item: object, where: str) -> list[DeclaredPort]:
    if isinstance(item, bool) or not isinstance(item, int | float):
        name = _choice(item, where, WEBHOOKS)
        return [DeclaredPort(name, tcp(port)) for port in WEBHOOKS[name].ports]
    if not 1 <= item <= MAX_PORT or item != int(item):  # the engine sends every number as a float
        raise SettingsError(f"{item!r} in {where} is not a port. Give a whole number from 1 to {MAX_PORT}.")
    return [DeclaredPort("a webhook", tcp(int(item)))]


def _object(value: object, where: str, keys: Collection[str]) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise SettingsError(f"Expected a JSON object for {where}, not {type(value).__name__}.")
    return {_choice(key, where, keys): item for key, item in value.items()}


def _list(value: object, where: str) -> list[object]:
    if not isinstance(value, list):
        raise SettingsError(f"Expected a list for {where}, not {type(value).__name__}.")
    return value


def _choice(value: object, where: str, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    close = get_close_matches(str(value), list(choices), n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(choices)}."
    raise SettingsError(f"{value!r} is not known in {where}. {hint}")
