"""Which certificate authorities a download trusts."""

import os
import ssl


def trusted_authorities() -> str | bool:
    """For requests' `verify`. By itself it ignores the machine's own, and so a company's proxy."""
    named = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    return named or ssl.get_default_verify_paths().cafile or True
