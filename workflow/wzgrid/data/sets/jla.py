"""The JLA team's compression of its 740 supernovae to 31 nodes."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.hubble_diagram import (
    HubbleDiagram,
    ReleasedSupernovae,
    sized_covariance,
)


def _read(store: Store) -> HubbleDiagram:
    z, modulus = np.loadtxt(store("jla_binned_distances_31nodes_v1.txt")).T
    covariance = sized_covariance(store("cov_jla_binned_distances_31nodes_v1.txt"))
    return HubbleDiagram(z, z, modulus, covariance)


LIKELIHOOD = ReleasedSupernovae(
    name="jla",
    label="JLA",
    credit="Betoule et al. 2014",
    letter="S",
    read=_read,
    pins=pinned(
        "ja-vazquez/SimpleMC/a268fe5e2545428ddcf76b37b166a55dbf692fb0/simplemc/data/",
        {
            "jla_binned_distances_31nodes_v1.txt": "7ed16dce5a9420827c3d8264b8ab5cd5e640c98f9b525dfbd3ac442622a97a02",
            "cov_jla_binned_distances_31nodes_v1.txt": "3c0bf81886a155c02efcb92894ba1d86e83cca65e7231264320db26d44eaa94f",
        },
    ),
)
