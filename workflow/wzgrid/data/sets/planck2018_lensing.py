"""Planck 2018's lensing potential over L = 8 to 400 (arXiv:1807.06210)."""

from functools import partial

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.planck_lensing import (
    MARGINALISED,
    PlanckLensing,
    marginalised,
    with_spectra,
)
from wzgrid.data.terms import Term

_FOLDER = "CobayaSampler/planck_supp_data_and_covmats/621f4c5db33b08f4d28527e3459a922476f49618/lensing/2018/"
_STEM = "smicadx12_Dec5_ftl_mv2_ndclpp_p_teb_consext8"
_FILES = pinned(
    _FOLDER + _STEM,
    {
        "_CMBmarged_cov.dat": "1ce3e79dbe1e72858eb50ade73b5ba18a8c5f17a6d48c9f8708d3c65d567b2a4",
        "_CMBmarged_lens_delta_window/window1.dat": "f60906b71823351552bb2b6b2b90d0d42e0bff5ce74a1f10f153ac92fdc00e7f",
        "_CMBmarged_lens_delta_window/window2.dat": "2944563cb8ceec52716677b8b9b1a5183f068a584bc8c61190d0f3479871b533",
        "_CMBmarged_lens_delta_window/window3.dat": "061c3f49d004b66e9466b73cacf7408942d6a0312052e7c279f64a6db3414cfc",
        "_CMBmarged_lens_delta_window/window4.dat": "521d8b11823c631ea3ffca4e3259491a896b2a10a21952b67264ad957bc6a182",
        "_CMBmarged_lens_delta_window/window5.dat": "44010273e787013d3bea3bcdfc692aa5c25833c680dcdd6ec9efe6cda93d25a8",
        "_CMBmarged_lens_delta_window/window6.dat": "3e82460f4b4db176166dc5990917e04adfd3e481cfe6d037fd7c11522eee9221",
        "_CMBmarged_lens_delta_window/window7.dat": "38ab12bdcdfb5cd89f63bd05a59106f795244d2dd814df8f9528378676cc3986",
        "_CMBmarged_lens_delta_window/window8.dat": "ea4c7a29d85bfa4b6e529b3a75708b803dc8ce622f705764c0b7659630cc7fd5",
        "_CMBmarged_lens_delta_window/window9.dat": "37e5356ec9640337d6d2368c7837076bccbd7508bb81a517248d96549fbf4b67",
        "_CMBmarged_lensing_fiducial_correction.dat": "26f97ac6c742656cf5f6f8b9fc5c22c6e6384de9c9340b33bbcd47685c3fcb28",
        "_bandpowers.dat": "0113871c95b026dbf544c21f3c0cd667bea25ad146dddb93db4189cff660a6f0",
        "_cov.dat": "fdd19b43dacd3c65a3d092442c291401a3497cc4fddf9ce08bb098d5a428efc0",
        "_lens_delta_window/window1.dat": "96420a282e53a730f586234b93de651a73aea2dcdececbcb06a4f62c2f867d07",
        "_lens_delta_window/window2.dat": "d6cf6e596965af6caecbe52dd01f465ad3384f1dd098126288cbe6ebed29e8ec",
        "_lens_delta_window/window3.dat": "487e1e1a9e4e8740dcc34a7c31e4168655db074a8739e067a4e59a8f7fc750e1",
        "_lens_delta_window/window4.dat": "670a647e10ca0f7cd5ca9c5465f5f19e9b27978f836262e49c9420b8defb58dd",
        "_lens_delta_window/window5.dat": "0be8a018e39addf52cf6bae689e7d483fa441582a5966c7592d4cac577657608",
        "_lens_delta_window/window6.dat": "f95bb176d365bc78cd3fedcf98e220cadf25f09711960124197ea74104a308c6",
        "_lens_delta_window/window7.dat": "63e595b7dc6585ad280497f3b2c3e438db2c09cc482a781a89b8667349d48598",
        "_lens_delta_window/window8.dat": "59eadaa2c60c487574b1cee5b0ee9dc84140bb4063bb93f48f8dcdcf768851c4",
        "_lens_delta_window/window9.dat": "a7d5bbb519e100ec87d8e8b5ce4e1bef017ef66e9c2a37a39f458b230e86cb8f",
        "_lensing_fiducial_correction.dat": "d186f5cc43556f8a4178a275fc73142b69b7ba1976fea383bfb5763f4e133cd6",
        "_window/window1.dat": "da21c0c323f3d43b896c0b08832801d553812000e82aa4d30581574f1483c5f6",
        "_window/window2.dat": "5a610ba5e9a158cdb4bf1b787c241d980d53f4937141fe7602a107fa6b04996f",
        "_window/window3.dat": "29cee1f5ec34a643a6c7091489e58995ee0680f2d2a79df5a99275116fcd07cc",
        "_window/window4.dat": "deda1ebff7dcf07c7da63e54ceb90b1fb6cc20d52b22b06b37f705583e805f56",
        "_window/window5.dat": "15f649bec0438cdab5c9efab0bed6a92ae139bff00c74e0cf99e89217f72a183",
        "_window/window6.dat": "c110f460478ad285899b50ed495f11de2c0f8c7e67f11f4eaabd0d1506e523ca",
        "_window/window7.dat": "7225217ea62d9909cbca9adb4b7351072040f925f462a7f47f2b6c262c12fd76",
        "_window/window8.dat": "9952b5112111eb998078f7387e01abf139d4b720e17b54097167312f8e2d8d0e",
        "_window/window9.dat": "6389ed1301c686cfe4d4d9b237ff63363423918657163fc59bd806909e191db6",
    },
)


def _read(store: Store) -> list[Term]:
    return with_spectra(store, _STEM)


LIKELIHOOD = PlanckLensing(
    name="planck2018_lensing",
    label="Planck 2018 lensing",
    credit="Planck Collaboration VIII 2020",
    read=_read,
    read_forms={MARGINALISED: partial(marginalised, stem=_STEM)},
    pins=_FILES,
)
