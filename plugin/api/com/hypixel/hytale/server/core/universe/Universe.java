package com.hypixel.hytale.server.core.universe;

import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import java.nio.file.Path;
import java.util.UUID;

/** What its {@code getPlayers} returns differs between builds, so that is called by reflection. */
public class Universe {
    public static native Universe get();
    public native Path getPath();
    public native PlayerStorage getPlayerStorage();
    public native void setPlayerStorage(PlayerStorage storage);
    public native PlayerRef getPlayer(UUID player);
}
