"""Writing an entry back as XML with all that it holds, which is more than an ``Entry`` can."""

from lxml import etree

from sitemapcrawler.sitemap.entry import PREFIX_OF, SITEMAP_NS, XML_NS
from sitemapcrawler.sitemap.read.records import FIELDS, Element, Record
from sitemapcrawler.sitemap.write.writer import escaped


def entry_xml(record: Record, tag: str) -> bytes:
    values = ((name, getattr(record, name)) for name in FIELDS)
    fields = "".join(f"<{name}>{escaped(value)}</{name}>" for name, value in values if value is not None)
    return f"<{tag}>{fields}{''.join(map(_element_xml, record.extensions))}</{tag}>\n".encode()


def is_writable(element: Element) -> bool:
    """Whether its names are valid in XML. The reader also accepts names that are not."""
    try:
        for name in (element.name, *element.attributes):
            etree.QName(name.rpartition("}")[2])
    except ValueError:
        return False
    return all(map(is_writable, element.children))


def _element_xml(element: Element, default: str = SITEMAP_NS) -> str:
    """The known extensions get their usual prefixes. Any other namespace is declared where it is used."""
    prefix = PREFIX_OF.get(element.namespace)
    name = f"{prefix}:{element.name}" if prefix else element.name
    attributes = {}
    if not prefix and element.namespace not in ("", default):
        attributes["xmlns"] = element.namespace
        default = element.namespace
    for number, (key, value) in enumerate(element.attributes.items()):
        namespace, _, local = key.removeprefix("{").rpartition("}")
        if namespace == XML_NS:
            local = f"xml:{local}"
        elif namespace:
            attributes[f"xmlns:a{number}"] = namespace
            local = f"a{number}:{local}"
        attributes[local] = value
    start = name + "".join(f' {key}="{escaped(value)}"' for key, value in attributes.items())
    content = escaped(element.text)
    for child in element.children:
        content += _element_xml(child, default)
        if child.tail.strip():
            content += escaped(child.tail)
    if content:
        return f"<{start}>{content}</{name}>"
    return f"<{start}/>"
