"""Certificates for test servers."""

import subprocess


def self_signed(folder, address="127.0.0.1"):
    """One file with a key and a certificate for this IP address or host name."""
    kind = "DNS" if address[0].isalpha() else "IP"
    path = folder / f"{address}.pem"
    subject = ["-subj", "/CN=test", "-addext", f"subjectAltName={kind}:{address}"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", path], check=True, capture_output=True)
    return path
