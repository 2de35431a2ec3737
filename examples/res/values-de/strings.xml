<?xml version="1.0" encoding="utf-8"?>
<resources>
    <!-- Branches -->
    <string name="create_branch">Einen Branch erstellen</string>
    <string name="delete_branch">Den Branch löschen</string>
    <string name="locked">Der Branch ist gesperrt.</string>
</resources>
