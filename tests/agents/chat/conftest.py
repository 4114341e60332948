import pytest

SIGNING = '''\
import hmac


def sign_cookie(value, secret):
    """Sign the session cookie."""
    return value + "." + hmac.new(secret, value.encode(), "sha256").hexdigest()
'''

ZONE = "def zone_{0}(parcel):\n" + "    parcel.cost += parcel.weight * {0}\n" * 8 + "\n"

FILES = {
    "shop/signing.py": SIGNING,
    "shop/zones.py": "".join(ZONE.format(n) for n in range(100)),
    "shop/tax.py": "RATE = 0.2\n",
}


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(FILES)
