"""Sends orders to the supplier."""

import time

import requests

SUPPLIER = "https://supplier.example/orders"


def upload(order):
    return requests.post(SUPPLIER, json=order, timeout=5)


def retry(order, attempts=3):
    """Try a failed upload again, waiting longer each time."""
    for attempt in range(attempts):
        if upload(order).ok:
            return True
        time.sleep(2**attempt)  # TODO: add jitter
    return False
