package com.hypixel.hytale.server.core.permissions;

import java.util.UUID;

public class PermissionsModule {
    public static native PermissionsModule get();
    public native boolean hasPermission(UUID player, String node, boolean fallback);
}
