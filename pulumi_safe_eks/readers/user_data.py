"""What the checks ask of an instance's user data."""

import base64
import re

_ACCESS_KEY = re.compile(r"\bAKIA[A-Z0-9]{16}\b|aws_secret_access_key\W{1,4}[A-Za-z0-9/+]{40}", re.IGNORECASE)


def decode_user_data(text: str) -> str:
    """Takes it in Base64 or as it is."""
    try:
        return base64.b64decode(text, validate=True).decode(errors="replace")
    except ValueError:
        return text


def holds_access_key(user_data: str) -> bool:
    return bool(_ACCESS_KEY.search(user_data))
