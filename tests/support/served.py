"""A small project with hostile names in it, and a real server on loopback."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

SCRIPT = "<script>window.pwned = 1</script>"
HOSTILE_FILE = "shop/<script>alert(1)<img src=x onerror=window.pwned=1>.py"
PROJECT = {
    "README.md": "# Shop\n\nSells things.\n",
    "shop/__init__.py": 'def greet():\n    """Say hello to a customer."""\n    return "hello"\n',
    "shop/money.py": "RATE = 100\n\n\ndef to_cents(amount):\n    return round(amount * RATE)\n",
    "shop/cart.py": "from shop.money import to_cents\nclass Cart:\n    def total(self):\n        return to_cents(1)\n",
    HOSTILE_FILE: f'from shop.cart import Cart\n\nPAYLOAD = "{SCRIPT}"\n',
    "long.txt": "".join(f"line {number}\n" for number in range(1, 6001)),
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0",
}


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
