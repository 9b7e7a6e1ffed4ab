package com.hypixel.hytale.server.core.universe;

import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import com.hypixel.hytale.server.core.universe.world.World;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/** What its {@code getPlayers} returns differs between builds, so that is called by reflection. */
public class Universe {
    public static native Universe get();
    public native Path getPath();
    public native PlayerStorage getPlayerStorage();
    public native void setPlayerStorage(PlayerStorage storage);
    public native PlayerRef getPlayer(UUID player);
    public native World getWorld(String name);
    public native World getDefaultWorld();
    public native Map<String, World> getWorlds();
}
