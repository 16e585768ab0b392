"""Every form under test, by family."""

from collections.abc import Callable

import atomic_forms
import matrix_forms
import scalar_forms
from form import Form

FAMILIES: dict[str, Callable[[], list[Form]]] = {
    family.__name__: family
    for family in (
        scalar_forms.move,
        scalar_forms.integer,
        scalar_forms.carry,
        scalar_forms.bits,
        scalar_forms.video,
        scalar_forms.compare,
        scalar_forms.floating,
        scalar_forms.half,
        scalar_forms.approximations,
        scalar_forms.convert_integers,
        scalar_forms.convert_floats,
        scalar_forms.collective,
        atomic_forms.atomic,
        matrix_forms.load_and_store,
        matrix_forms.mma,
        matrix_forms.sparse_mma,
        matrix_forms.wmma,
        matrix_forms.wgmma,
        matrix_forms.sparse_wgmma,
    )
}
