"""The aws plugin: Pulumi's provider protocol, bridged to the real Terraform AWS provider."""
