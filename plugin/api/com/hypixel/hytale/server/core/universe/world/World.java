package com.hypixel.hytale.server.core.universe.world;

import com.hypixel.hytale.server.core.universe.world.storage.ChunkStore;
import java.util.concurrent.Executor;

public abstract class World implements Executor {
    public abstract String getName();
    public abstract WorldConfig getWorldConfig();
    public abstract ChunkStore getChunkStore();
}
