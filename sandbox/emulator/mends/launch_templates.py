"""Launch templates: their own tags, source versions and not-found errors."""

from __future__ import annotations

from typing import Any

from sandbox.emulator.call import Call
from sandbox.emulator.mends import MENDS, Forward

mend = MENDS["ec2"]


@mend("CreateLaunchTemplate")
def create_launch_template(call: Call, forward: Forward) -> Any:
    data = call.params.setdefault("LaunchTemplateData", {})
    specifications = list(data.get("TagSpecifications", []))
    result = forward()
    data["TagSpecifications"] = specifications or None  # moto adds the template's own tags to what it launches
    for unset in [key for key, value in data.items() if value is None]:
        del data[unset]
    return result


@mend("CreateLaunchTemplateVersion")
def create_version(call: Call, forward: Forward) -> Any:
    params = call.params
    if template_id := params.get("LaunchTemplateId"):
        template = call.ec2.get_launch_template(template_id)
    else:
        template = call.ec2.get_launch_template_by_name(params.get("LaunchTemplateName"))
    if source := params.get("SourceVersion"):
        params["LaunchTemplateData"] = template.get_version(source).data | params.get("LaunchTemplateData", {})
    return forward()


@mend("DescribeLaunchTemplates", "DeleteLaunchTemplate")
def describe_or_delete(call: Call, forward: Forward) -> Any:
    for template_id in filter(None, [call.params.get("LaunchTemplateId"), *call.params.get("LaunchTemplateIds", [])]):
        call.ec2.get_launch_template(template_id)  # raises the error by which the provider knows that it is gone
    for template in call.ec2.launch_templates.values():
        template.tags = template.get_tags()  # moto copies them once, on creation
    return forward()
