package com.hypixel.hytale.server.core.universe;

import java.util.List;
import standin.BaseUniverse;

public class Universe extends BaseUniverse {
    private static final Universe INSTANCE = new Universe();

    public static Universe get() {
        return INSTANCE;
    }

    public List<PlayerRef> getPlayers() {
        return List.copyOf(listed.values());
    }
}
