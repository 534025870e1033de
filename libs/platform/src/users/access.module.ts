import { Module } from '@nestjs/common';
import { provideStore } from '../store/open-store';
import { ACCESS_SCHEMA } from '../access/schema';
import { UserController } from './user.controller';
import { Users } from '../access/users';

@Module({ controllers: [UserController], providers: [provideStore(ACCESS_SCHEMA), Users] })
export class AccessModule {}
