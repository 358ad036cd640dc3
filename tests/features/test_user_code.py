from ballotbench.features.user_code import installed_outside_site_folders, is_installed


def test_a_library_in_another_site_folder_is_installed_and_a_project_is_not(tmp_path):
    assert is_installed(tmp_path / ".local/lib/python3.11/site-packages/numpy/__init__.py")
    assert is_installed(tmp_path / "lib/python3/dist-packages/six.py")
    assert not is_installed(tmp_path / "project/src/my_models/__init__.py")


def test_only_what_an_installer_recorded_is_a_library_among_the_users_files(tmp_path):
    records = {
        "library-1.0": "library/__init__.py,sha256=x,1\nsingle.py,,\n../../bin/tool,,\n",
        "mine-0.1": "__editable__.mine-0.1.pth,,\n",
    }
    for name, text in records.items():
        (tmp_path / f"{name}.dist-info").mkdir()
        (tmp_path / f"{name}.dist-info/RECORD").write_text(text)
    (tmp_path / "mine").mkdir()
    installed = installed_outside_site_folders([str(tmp_path), str(tmp_path / "missing.zip")])
    assert {path.name for path in installed} == {
        "library",
        "single.py",
        "__editable__.mine-0.1.pth",
    }
