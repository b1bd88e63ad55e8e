import subprocess
import sys

import pwdist


def test_every_export_loads_and_none_is_a_module():
    for name in pwdist.__all__:
        assert not isinstance(getattr(pwdist, name), type(pwdist))
    assert not hasattr(pwdist, "no_such_name")


def test_import_skips_scipy_and_fit_skips_numba_and_matplotlib():
    script = (
        "import sys, pwdist; assert 'scipy' not in sys.modules;"
        "pwdist.fit(pwdist.simulate('cdf-zipf', {'C': 0.04, 's': 0.2}, 5000, rng=0));"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
