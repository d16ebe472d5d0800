"""The lensing potential over L = 8 to 400 from Planck's PR4 maps (arXiv:2206.07773)."""

from functools import partial

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.planck_lensing import (
    MARGINALISED,
    PR4_CORRECTIONS,
    PR4_FOLDER,
    PR4_STEM,
    PlanckLensing,
    marginalised,
    with_spectra,
)
from wzgrid.data.terms import Term

_FILES = pinned(
    PR4_FOLDER + PR4_STEM,
    {
        "_CMBmarged_cov.dat": "f4db1c9fddda9d1c59f133ba03bc78ccdd6163b7dce5ecf5d095e2a221f73df0",
        "_CMBmarged_lens_delta_window/window1.dat": "b4a7bb7a0deca2d441a1d9c60a8c8974c0ec286347c163352bc74fe33ec101b9",
        "_CMBmarged_lens_delta_window/window2.dat": "6eddca78a6470de1f2f0499f9dcb234da7c6b4ca2c96c0e9ff92c4d3d2b23284",
        "_CMBmarged_lens_delta_window/window3.dat": "da37c23165cd94448f809ecd467e398ca22c4f020e1c58ba10e61f20deaf98cf",
        "_CMBmarged_lens_delta_window/window4.dat": "c5a2df3330eb666e9e3cdab5d00b9b6a5cd63cc517a148819ad2f5b00be2f463",
        "_CMBmarged_lens_delta_window/window5.dat": "cd438d7a4cb08fc0aca6cb0ddb4583223dc798be3c0f69b72368d85fb53693ea",
        "_CMBmarged_lens_delta_window/window6.dat": "e956dd380a450f371df8e7c373cd7721586c23b4988235539b1329974fea5b28",
        "_CMBmarged_lens_delta_window/window7.dat": "467a79e135af77e027b8997db2eb575c5f157bf8a2979b9e2d292fcaaeca18fe",
        "_CMBmarged_lens_delta_window/window8.dat": "3d82e39fb7a304b5e5b514c2ff21ffd7fc2511c75604d5cb0444f909e3c7c4e2",
        "_CMBmarged_lens_delta_window/window9.dat": "533b4bec2bd1ea8b94a6276bc0420a714c90ffa9302988746f5d0ef0e0c07f07",
        "_CMBmarged_lensing_fiducial_correction.dat": "df4fe3c9fcb34ecb681810810312a1672a2b298935b704e527f1fe8629a5f8ce",
        "_bandpowers.dat": "712ffa482d98436dd46ab2f76782a11490c177a738d3ac89670a7700394d52ed",
        "_cov.dat": "75cdc38bec7204f3d76182f8d497cd1966b944261fd51ef4bb1d363c14f87592",
        "_lensing_fiducial_correction.dat": "5d420a5b5b389f85b75cdb965afbd4b1d3e667f2b311dec667c6f5f2222e0939",
        "_window/window1.dat": "5e27206e7d336b2ff2a38501d12260c62d9d705f8ff403cef9237ea4d6c7fb3b",
        "_window/window2.dat": "e22cb4e63d63088b2a984da6ab6bd1df973fe4ed9bb138a63450279cfa9e719e",
        "_window/window3.dat": "b7b55672fa67cf36df47e62852a655cf587bfb75ee64bd9df201c88b71f410e1",
        "_window/window4.dat": "9b86d2b3d46ab96da338608b3a48f5b09e88b1a9bd56f92105bfe99cdccd001e",
        "_window/window5.dat": "2ce9fc4011f96e7b4705f2d9ce043cbb57ece9c654c5021b12b386c6887fec0e",
        "_window/window6.dat": "f604cb6ec5c4bc56236c5f4a6dea15de96ebfa8ce5af4a5c58e6b19b88708f18",
        "_window/window7.dat": "2c3ce56a1d3e1609dfad1ed9d4588792407312064d007b68d11cd30bf1ff281d",
        "_window/window8.dat": "9a133818ae57cee9bbe3072cd212ac892ea373cf8f72968868da7c3a1795c79d",
        "_window/window9.dat": "0e75c66ed1cfa4b8a5e1cf760751836a546c4bfdf51896a35588c6af43885224",
    },
)


def _read(store: Store) -> list[Term]:
    return with_spectra(store, PR4_STEM)


LIKELIHOOD = PlanckLensing(
    name="planck_pr4_lensing",
    label="Planck PR4 lensing",
    credit="Carron, Mirmelstein & Lewis 2022",
    read=_read,
    read_forms={MARGINALISED: partial(marginalised, stem=PR4_STEM)},
    pins=_FILES | PR4_CORRECTIONS,
)
