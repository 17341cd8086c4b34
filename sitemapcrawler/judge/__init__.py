"""From stored facts to verdicts, for crawls and audits alike. It may ask for more visits, and sends none."""
