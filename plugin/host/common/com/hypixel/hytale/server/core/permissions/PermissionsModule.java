package com.hypixel.hytale.server.core.permissions;

import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

public class PermissionsModule {
    private static final PermissionsModule INSTANCE = new PermissionsModule();

    private final Map<UUID, Set<String>> granted = new ConcurrentHashMap<>();

    public static PermissionsModule get() {
        return INSTANCE;
    }

    /** A node may end in {@code *}, and with a leading minus it is a denial. */
    public Set<String> nodesOf(UUID player) {
        return granted.computeIfAbsent(player, key -> ConcurrentHashMap.newKeySet());
    }

    public boolean hasPermission(UUID player, String node, boolean fallback) {
        return !matches(player, "-" + node, true) && (matches(player, node, false) || fallback);
    }

    private boolean matches(UUID player, String node, boolean denial) {
        return nodesOf(player).stream().filter(it -> it.startsWith("-") == denial)
            .anyMatch(it -> it.endsWith("*") ? node.startsWith(it.replace("*", "")) : node.equals(it));
    }
}
