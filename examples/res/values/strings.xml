<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name" translatable="false">Pocket Git</string>

    <!-- Branches -->
    <string name="create_branch">Create a branch</string>
    <string name="delete_branch">Delete the branch</string>
    <string name="delete_title">Delete the branch</string>
    <string name="locked">The branch is locked.</string>
    <string name="push_failed">Cannot push the branch %1$s.</string>

    <plurals name="changed">
        <item quantity="one">%d file was changed.</item>
        <item quantity="other">%d files were changed.</item>
    </plurals>
</resources>
