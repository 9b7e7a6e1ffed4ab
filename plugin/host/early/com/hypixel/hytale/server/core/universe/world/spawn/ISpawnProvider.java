package com.hypixel.hytale.server.core.universe.world.spawn;

import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.universe.world.World;
import java.util.UUID;

public interface ISpawnProvider {
    Transform getSpawnPoint(World world, UUID player);
}
