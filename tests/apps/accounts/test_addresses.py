"""The policy alone: nothing here connects to anything."""

from ipaddress import ip_address

import pytest

from apps.accounts import addresses
from apps.accounts.models import AuditEntry, Organisation, User
from ml.errors import BadInputError
from tests.apps.cast import logged_in

NEVER = [
    *("127.0.0.1", "127.8.8.8", "0.0.0.0", "169.254.0.7", "224.0.0.1", "255.255.255.255"),
    *("100.64.0.1", "::1", "::", "fe80::1", "ff02::1", "fd00:ec2::1", "::ffff:127.0.0.1"),
    *("64:ff9b::7f00:1", "2002:7f00:1::", "::127.0.0.1"),
]
PRIVATE = ["10.1.2.3", "172.20.0.9", "192.168.1.64", "fd12::1", "::ffff:10.1.2.3"]


def allowed(among, networks=()):
    organisation = Organisation(networks=list(networks))
    return [each for each in among if addresses.is_allowed(organisation, ip_address(each))]


def test_embedded_it_allows_private_and_public_addresses_and_no_others():
    assert allowed([*NEVER, *PRIVATE, "8.8.8.8"]) == [*PRIVATE, "8.8.8.8"]


def test_on_a_cluster_it_allows_only_the_private_ranges_that_are_granted(settings):
    settings.ALLOW_PRIVATE_NETWORKS = False
    assert allowed(NEVER + PRIVATE) == []
    assert allowed(NEVER + PRIVATE, ["10.1.0.0/16"]) == ["10.1.2.3", "::ffff:10.1.2.3"]


@pytest.mark.parametrize("host", ["localhost", "127.1", "2130706433", "0x7f.0.0.1"])
def test_it_judges_where_a_name_leads(host):
    with pytest.raises(BadInputError, match="this computer itself"):
        addresses.allowed(Organisation(), host)


def test_the_operator_grants_a_network_to_one_organisation(acme, rival):
    operator = logged_in(User.objects.create(email="op@example.com", is_operator=True))
    page = f"/operator/orgs/{acme.organisation.pk}/networks/"
    assert b"has host bits set" in operator.post(page, {"networks": "10.0.0.1/8"}).content
    assert operator.post(page, {"networks": "127.0.0.1,\n10.9.0.0/16"}).status_code == 302
    granted = dict(Organisation.objects.values_list("name", "networks"))
    assert granted == {"Acme": ["10.9.0.0/16", "127.0.0.1/32"], "Rival": []}
    with acme.inside():
        assert AuditEntry.objects.filter(action="set the allowed networks").exists()
