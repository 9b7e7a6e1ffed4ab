package com.hypixel.hytale.server.core.universe.world.chunk.section;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.ChunkStore;

public class BlockSection implements Component<ChunkStore> {
    public static native ComponentType<ChunkStore, BlockSection> getComponentType();
    public native int get(int x, int y, int z);
}
