"""An AWS look-alike on loopback: moto, mended where the Terraform provider needs it, and an EKS of our own.

Importing this package loads neither moto nor boto3. The server runs as `python -m sandbox.emulator`.
"""

from sandbox.emulator.client import ACCOUNT_ID, ApiCall, Emulator, running_emulator

__all__ = ["ACCOUNT_ID", "ApiCall", "Emulator", "running_emulator"]
