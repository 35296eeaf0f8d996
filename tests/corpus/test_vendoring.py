from stenocode.corpus.build import build
from tests.corpus.repos import code, commit, texts

OWN = {
    "shop/vendors/views.py": "",
    "shop/vendors/tests/test_views.py": "",
    "market/vendor/models.py": "",
    "market/vendor/payouts.py": "",
    "billing/vendors/stripe.py": "",
    "erp/vendor/ledger.py": "# Copyright Acme\nclass VendorLedger: ...\n",
    "src/pages/vendor/index.js": "",
    "src/vendor/VendorList.js": "",
    "login/third_party/urls.py": "",
    "internal/vendor/store.go": "type Vendor struct {}\n",
    "src/vendors/license.ts": "",
    "R/vendor/prices.R": "vendor_prices <- function() 1\n",
}
BORROWED = {
    "vendor/requests/models.py": "",
    "vendors/chart/chart.js": "",
    "go/vendor/modules.txt": "",
    "go/vendor/example.org/a/views.go": "",
    "tool/vendor/six.py": "",
    "tool/_vendor/models.py": "",
    "third_party/zlib/build.py": "",
    "shop/static/vendors/slider.js": "",
    "web/vendors/slider.js": "/* Copyright 2015 Someone Else */\n",
    "app/vendors/parser.py": "",
    "app/vendors/LICENSE.parser": "",
    "shop/vendors/sdk/client.py": "",
    "shop/vendors/sdk/setup.py": "",
    "shop/vendors/node_modules/a/index.js": "",
}


def test_an_apps_own_vendor_folder_is_kept_and_borrowed_code_is_not(tmp_path):
    work = commit(tmp_path / "work", {path: top + code(path) for path, top in (OWN | BORROWED).items()})
    for source in (work, work / ".git"):
        snapshot = build([source])
        assert set(texts(snapshot)) == set(OWN) and snapshot.dropped == {"vendored": len(BORROWED)}


def test_an_apps_own_components_are_kept(tmp_path):
    paths = {"src/vendor/VendorList.vue", "src/vendors/Prices.svelte", "src/vendors/License.svelte"}
    work = commit(tmp_path / "work", {path: f"<script>\n{code(path + '.js')}</script>\n" for path in paths})
    assert set(texts(build([work]))) == paths
