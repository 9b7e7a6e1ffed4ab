package com.hypixel.hytale.server.core.universe;

import java.util.Collection;
import standin.BaseUniverse;

public class Universe extends BaseUniverse {
    private static final Universe INSTANCE = new Universe();

    public static Universe get() {
        return INSTANCE;
    }

    public Collection<PlayerRef> getPlayers() {
        return listed.values();
    }
}
