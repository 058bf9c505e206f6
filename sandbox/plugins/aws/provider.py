"""Answers the engine's requests for AWS resources and functions."""

from typing import Any

from google.protobuf.empty_pb2 import Empty
from pulumi.runtime.proto import provider_pb2 as pb

from sandbox.errors import SandboxError
from sandbox.plugins.aws import conventions
from sandbox.plugins.aws.config import terraform_config
from sandbox.plugins.aws.resource import Plan, Resource, State
from sandbox.plugins.aws.schema import shape_of_block
from sandbox.plugins.aws.terraform import Terraform, TerraformPool
from sandbox.plugins.aws.translate import Kind, find_kind, to_terraform
from sandbox.plugins.aws.values import NOT_KNOWN, decode, encode
from sandbox.plugins.base import Context, Launch, PartialFailure, Plugin, name_of, reports_errors, type_of
from sandbox.plugins.properties import (
    Properties,
    from_struct,
    has_secret,
    ignore_changes,
    keep_secrets,
    reveal,
    secret,
    to_struct,
)

# Terraform's own state, kept among the outputs. Always a secret, since a program can make any output one.
_STATE = "__terraform"

_kinds: dict[str, Kind] = {}


class AwsProvider(Plugin):
    def __init__(self, launch: Launch, pool: TerraformPool) -> None:
        super().__init__(launch)
        self._pool = pool
        self._configured: Terraform | None = None

    def close(self) -> None:
        if self._configured:
            self._pool.release(self._configured)

    @reports_errors
    def Configure(self, request: pb.ConfigureRequest, context: Context) -> pb.ConfigureResponse:
        shape = shape_of_block(self._pool.schema.provider.block)
        config = terraform_config(reveal(from_struct(request.args)), self.launch.env, shape)
        self._configured = self._pool.acquire(config)
        return pb.ConfigureResponse(acceptSecrets=True, supportsPreview=True)

    @reports_errors
    def Check(self, request: pb.CheckRequest, context: Context) -> pb.CheckResponse:
        resource = self._resource(request.urn)
        inputs = conventions.with_defaults(
            resource.kind.terraform_type,
            resource.kind.shape,
            from_struct(request.news),
            from_struct(request.olds),
            name_of(request.urn),
            request.randomSeed,
        )
        failures = [pb.CheckFailure(reason=error) for error in resource.validate(reveal(inputs))]
        return pb.CheckResponse(inputs=to_struct(inputs), failures=failures)

    @reports_errors
    def Diff(self, request: pb.DiffRequest, context: Context) -> pb.DiffResponse:
        resource = self._resource(request.urn)
        plan = _plan_update(resource, request)
        if not plan.changed:
            return pb.DiffResponse(changes=pb.DiffResponse.DIFF_NONE)
        kind, inputs = resource.kind, from_struct(request.news)
        names = kind.pulumi_names
        # A computed field that merely becomes unknown is a consequence of the change, not a cause.
        causes = {
            names[field]: field in plan.replacing
            for field in plan.changed & names.keys()
            if field in plan.replacing or names[field] in inputs or plan.planned.values[field] is not NOT_KNOWN
        }
        replaces = sorted(name for name, replacing in causes.items() if replacing)
        delete_first = conventions.deletes_before_replacing(kind.terraform_type, kind.shape, inputs)
        return pb.DiffResponse(
            changes=pb.DiffResponse.DIFF_SOME,
            diffs=sorted(causes),
            replaces=replaces,
            deleteBeforeReplace=bool(replaces) and delete_first,
        )

    @reports_errors
    def Create(self, request: pb.CreateRequest, context: Context) -> pb.CreateResponse:
        resource, inputs = self._resource(request.urn), from_struct(request.properties)
        plan = resource.plan(State(), reveal(inputs))
        if request.preview:
            return pb.CreateResponse(properties=to_struct(_visible(resource.kind, plan.planned, inputs)))
        state = _apply(resource, plan, inputs)
        return pb.CreateResponse(id=_id_of(state), properties=to_struct(_outputs(resource.kind, state, inputs)))

    @reports_errors
    def Update(self, request: pb.UpdateRequest, context: Context) -> pb.UpdateResponse:
        resource, inputs = self._resource(request.urn), from_struct(request.news)
        plan = _plan_update(resource, request)
        if request.preview:
            return pb.UpdateResponse(properties=to_struct(_visible(resource.kind, plan.planned, inputs)))
        state = _apply(resource, plan, inputs) if plan.changed else plan.prior
        return pb.UpdateResponse(properties=to_struct(_outputs(resource.kind, state, inputs)))

    @reports_errors
    def Read(self, request: pb.ReadRequest, context: Context) -> pb.ReadResponse:
        """Serves a refresh, and also `.get()` and imports, which come with an id and no state."""
        resource, old = self._resource(request.urn), from_struct(request.properties)
        old_inputs = from_struct(request.inputs)
        refreshing = _STATE in old
        state = resource.read(_state_in(old)) if refreshing else resource.find(request.id)
        if state.values is None:
            return pb.ReadResponse()
        outputs = keep_secrets(_outputs(resource.kind, state, old_inputs), old)
        current = reveal(outputs)
        inputs = _refreshed(reveal(old_inputs), current) if refreshing else _imported(resource.kind, current)
        return pb.ReadResponse(
            id=request.id if refreshing else _id_of(state),
            properties=to_struct(outputs),
            inputs=to_struct(keep_secrets(inputs, outputs)),
        )

    @reports_errors
    def Delete(self, request: pb.DeleteRequest, context: Context) -> Empty:
        self._resource(request.urn).delete(_state_in(from_struct(request.properties)))
        return Empty()

    @reports_errors
    def Invoke(self, request: pb.InvokeRequest, context: Context) -> pb.InvokeResponse:
        kind = _kind(request.tok, self._pool.schema.data_source_schemas)
        config = encode(to_terraform(reveal(from_struct(request.args)), kind.shape))
        self._terraform.call("ValidateDataSourceConfig", type_name=kind.terraform_type, config=config)
        values = decode(self._terraform.call("ReadDataSource", type_name=kind.terraform_type, config=config).state)
        response = pb.InvokeResponse()
        getattr(response, "return").update(reveal(kind.to_pulumi(values)))
        return response

    @property
    def _terraform(self) -> Terraform:
        if self._configured is None:
            raise SandboxError("The AWS provider was used before it was configured.")
        return self._configured

    def _resource(self, urn: str) -> Resource:
        return Resource(self._terraform, _kind(type_of(urn), self._pool.schema.resource_schemas))


def _kind(token: str, schemas: Any) -> Kind:
    if token not in _kinds:
        _kinds[token] = find_kind(token, schemas)
    return _kinds[token]


def _plan_update(resource: Resource, request: pb.DiffRequest | pb.UpdateRequest) -> Plan:
    # The engine has put the old inputs at the ignored paths. The state may have moved on since, in a refresh.
    old = reveal(from_struct(request.olds))
    inputs = ignore_changes(reveal(from_struct(request.news)), old, request.ignoreChanges)
    return resource.plan(_state_in(old), inputs)


def _apply(resource: Resource, plan: Plan, inputs: Properties) -> State:
    state, errors = resource.apply(plan)
    if not errors:
        return state
    if state.values is None or state.values.get("id") in ("", NOT_KNOWN):
        raise SandboxError("; ".join(errors))
    outputs = to_struct(_outputs(resource.kind, state, inputs))
    raise PartialFailure(pb.ErrorResourceInitFailed(id=_id_of(state), properties=outputs, reasons=errors))


def _state_in(outputs: Properties) -> State:
    if _STATE not in outputs:
        raise SandboxError("This resource's state was not written by the sandbox. Refresh the stack first.")
    return State.unpack(reveal(outputs[_STATE]))


def _id_of(state: State) -> str:
    return str(state.values.get("id") or state.values.get("arn") or "missing ID")


def _visible(kind: Kind, state: State, inputs: Properties) -> Properties:
    outputs: Properties = keep_secrets(kind.to_pulumi(state.values), inputs)
    if "tagsAll" in outputs and has_secret(inputs.get("tags")):
        outputs["tagsAll"] = secret(outputs["tagsAll"])
    return outputs


def _outputs(kind: Kind, state: State, inputs: Properties) -> Properties:
    return _visible(kind, state, inputs) | {_STATE: secret(state.pack())}


def _refreshed(old_inputs: Any, current: Any) -> Any:
    """The inputs that the program gave, with the values that they have now."""
    if isinstance(old_inputs, dict) and isinstance(current, dict):
        return {key: _refreshed(value, current.get(key, value)) for key, value in old_inputs.items()}
    # Lists come back reordered and with their defaults filled in, which is no drift.
    return old_inputs if isinstance(old_inputs, list | dict) or current is None else current


def _imported(kind: Kind, current: Properties) -> Properties:
    names = [name for field, name in kind.pulumi_names.items() if kind.shape.fields[field].settable]
    return {name: current[name] for name in names if current.get(name) and name != "tagsAll"}
